#include "os/whole_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct whole_file read_whole_file(const char *path)
{
    const off_t largest = (off_t)64 << 20;
    struct whole_file whole = {0};
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0 ||
        status.st_size > largest)
        return whole;
    FILE *const file = fopen(path, "re");
    if (!file)
        return whole;
    whole.text = calloc(1, (size_t)status.st_size + 1);
    if (whole.text)
        whole.size = fread(whole.text, 1, (size_t)status.st_size, file);
    fclose(file);
    return whole;
}

const char *find_line(const char *text, long number)
{
    for (; text && number > 1; number--) {
        text = strchr(text, '\n');
        text = text ? text + 1 : NULL;
    }
    return text && *text && number == 1 ? text : NULL;
}
