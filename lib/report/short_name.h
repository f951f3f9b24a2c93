#include "util/short_name.h"
