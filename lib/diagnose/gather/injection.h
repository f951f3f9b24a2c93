#ifndef DIAGNOSE_GATHER_INJECTION_H
#define DIAGNOSE_GATHER_INJECTION_H

#include "diagnose/facts.h"

#include <cucheck/site.h>

/* Finds whether the failure is one that was injected. It needs the facts' text and log. */
void gather_injection(struct facts *facts, const cucheck_site *site);

#endif
