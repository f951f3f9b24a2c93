/* Receives NVTX ranges the way that Nsight Systems does, and prints them. */
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <stdio.h>

static nvtxRangeId_t start_range(const char *name)
{
    printf("range \"%s\" starts\n", name);
    return 7;
}

static void end_range(nvtxRangeId_t range)
{
    printf("range %d ends\n", (int)range);
}

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table);
int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table)
{
    const NvtxExportTableCallbacks *const callbacks = get_table(NVTX_ETID_CALLBACKS);
    NvtxFunctionTable table = NULL;
    unsigned size = 0;
    callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &size);
    *table[NVTX_CBID_CORE_RangeStartA] = (NvtxFunctionPointer)start_range;
    *table[NVTX_CBID_CORE_RangeEnd] = (NvtxFunctionPointer)end_range;
    return 1;
}
