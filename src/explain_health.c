/* What the kernel's log and nvidia-smi say about the GPU itself. */
#include "explain_kinds.h"

#include <ctype.h>

static const char mismatched[] =
    "the kernel module and the libraries differ in version, as after an upgrade, until a "
    "reboot; programs see status 803, cudaErrorSystemDriverMismatch";
static const char unloaded[] =
    "the kernel module is not loaded, as after a new kernel or under Secure Boot";
static const char no_libraries[] =
    "the driver's libraries are not installed, or not given to this container";
static const char lost[] = "it can no longer reach a GPU, as after Xid 79";
static const char stopped[] = "the GPU will do no work until it is reset";

/* The first row that matches is taken. */
static const struct {
    struct pattern pattern;
    enum remedy remedy;
    const char *meaning;
} messages[] = {
    {{.keys =
          "driver/library version mismatch|nvml/rm version mismatch|does not match dso version"},
     REMEDY_FIX_SETUP,
     mismatched},
    {{"api mismatch", .with = "nvrm"}, REMEDY_FIX_SETUP, mismatched},
    {{.keys =
          "communicate with the nvidia driver|could not insert 'nvidia'|module nvidia not found"},
     REMEDY_FIX_SETUP,
     unloaded},
    {{"driver not loaded", .with = "nvml"}, REMEDY_FIX_SETUP, unloaded},
    {{"nvidia-smi couldn", .with = "libnvidia-ml"}, REMEDY_FIX_SETUP, no_libraries},
    {{"shared library not found|could not load nvml library|cuda driver library cannot be found",
      .with = "nvml|cuda"},
     REMEDY_FIX_SETUP,
     no_libraries},
    {{"insufficient permissions", .with = "nvml"},
     REMEDY_FIX_SETUP,
     "this user may not open the files /dev/nvidia*, or may not do what was asked"},
    {{.keys = "gpu access blocked by the operating system"},
     REMEDY_FIX_SETUP,
     "a cgroup, or WSL's host, keeps this process from the GPUs"},
    {{"initialize nvml", .with = "unknown error"},
     REMEDY_RESTART_PROGRAM,
     "NVML cannot open the GPUs, usually because a running container has lost its right to them: "
     "it needs restarting"},
    {{.keys = "can't initialize nvml"},
     REMEDY_FIX_SETUP,
     "NVML did not start, so the driver is missing or out of this process's reach"},
    {{.keys = "gpu is lost"}, REMEDY_TAKE_NODE_OUT, lost},
    {{"fallen off the bus", .with = "gpu|nvrm"}, REMEDY_TAKE_NODE_OUT, lost},
    {{"the device handle for", .with = "gpu"},
     REMEDY_TAKE_NODE_OUT,
     "NVML cannot reach a GPU, usually because it has fallen off the bus; look for Xid 79"},
    {{.keys = "rminitadapter failed|rm_init_adapter failed"},
     REMEDY_TAKE_NODE_OUT,
     "the kernel module cannot start a GPU, from a fault of its hardware, its firmware or the "
     "driver"},
    {{.keys = "gpu requires reset|gpu requires a reset"}, REMEDY_RESET_GPU, stopped},
    {{.keys = "inforom is corrupted"},
     REMEDY_TAKE_NODE_OUT,
     "the GPU's own store of its errors and repairs is damaged, though it may go on working"},
    {{"err! ", .with = "mib /"},
     REMEDY_RESET_GPU,
     "nvidia-smi cannot read this GPU's state; look for an Xid"},
};

static const char no_devices[] = "no devices were found";

void add_health_keys(struct sieve *sieve)
{
    for (size_t row = 0; row < COUNT_OF(messages); row++)
        sieve_add(sieve, TABLE_HEALTH, row, messages[row].pattern.keys);
    sieve_add(
        sieve, TABLE_FORMS, FORM_XID,
        "xid |xid(|xid:|xid=|xid#|xid\"|xiderror|xid1|xid2|xid3|xid4|xid5|xid6|xid7|xid8|xid9");
    sieve_add(sieve, TABLE_FORMS, FORM_NO_DEVICES, no_devices);
}

/* Databases, DHCP and file servers have xids too, but only NVIDIA writes "Xid 8". */
static bool is_about_gpu(const struct scan *scan)
{
    const char *const lower = scan->lower;
    if (strstr(lower, "gpu") || strstr(lower, "nvidia") || strstr(lower, "nvrm") ||
        strstr(lower, "dcgm") || (scan->query && starts_with(lower + (*lower == 's'), "xid")))
        return true;
    const char *const word = strstr(scan->line, "Xid ");
    return ((word && isdigit((unsigned char)word[strlen("Xid ")])) || strstr(lower, "xid error")) &&
           !find_any(lower, "transaction|commit|rollback|prepare|binlog|mysql|postgres|dhcp|rpc|"
                            "nfs|cifs|window");
}

static bool scan_xids(const struct scan *scan)
{
    const char *const line = scan->line;
    struct xid xid;
    const bool is_of_gpu = is_about_gpu(scan);
    bool any = false;
    for (const char *at = line; (at = find_xid(at, &xid));) {
        if (!xid.is_logged && (!is_of_gpu || xid.number == 0))
            continue;
        char kind[48];
        char description[400];
        struct text text = text_in(description, sizeof description);
        describe_xid(&xid, &text);
        if (*xid.bus)
            text_printf(&text, " (at %s)", xid.bus);
        scan->explainer->health(
            FORMAT(kind, "%d %d %d %s", xid.is_of_switch, xid.number, xid.remedy, xid.bus),
            description, xid.remedy, scan->explainer->data);
        any = true;
    }
    return any;
}

static void visit_driver(const struct scan *scan, const char *meaning, enum remedy remedy)
{
    char text[400];
    scan->explainer->health(meaning, FORMAT(text, "Driver: %s", meaning), remedy,
                            scan->explainer->data);
}

bool scan_health(const struct scan *scan)
{
    if (may_have(scan, FORM_XID) && scan_xids(scan))
        return true;
    for (size_t row = 0; next_hit(&scan->hits, TABLE_HEALTH, &row); row++) {
        if (matches(scan, &messages[row].pattern)) {
            visit_driver(scan, messages[row].meaning, messages[row].remedy);
            return true;
        }
    }
    if (!may_have(scan, FORM_NO_DEVICES) || !starts_with(scan->lower, no_devices))
        return false;
    visit_driver(scan,
                 "it has started no GPU, or this container was given none; look for RmInitAdapter "
                 "in the kernel's log",
                 REMEDY_FIX_SETUP);
    return true;
}
