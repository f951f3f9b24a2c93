#include "util/python_layout.h"

// clang-format off
static const struct python_layout layouts[] = {
    {10, 24, -1, 24, 32, 96, -1, 104, 112, 120,  -1, {32,  8, 176, 48,  8, -1, -1, 64, 40, -1, 36, 48, 72}},
    {11, 56,  8, 48, 32, 56, -1, 112, 128, 136, 184, {40, 16, 152, 56, 16, 68, 72, -1, 72, 76, 68, 48, 72}},
    {12, 56,  0,  8,  0, 56, 70, 112, 128, 136, 192, {40, 72, 136, -1, -1, -1, 72, -1, 68, 72, 64, 40, 56}},
    {13, 72, -1,  8,  0, 56, 70, 112, 128, 136, 200, {-1, -1, 152, -1, -1, -1, 72, -1, 68, 72, 64, 40, 56}},
    {14, 72, -1,  8,  0, 56, 74, 112, 128, 136, 208, {-1, -1, 152, -1, -1, -1, 80, -1, 68, 72, 64, 40, 56}},
};
// clang-format on

const struct python_layout *python_layout_of(long minor)
{
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        if (layouts[i].minor == minor)
            return &layouts[i];
    return NULL;
}

void add_python_character(struct text *text, uint32_t character)
{
    const unsigned followers =
        (unsigned)((character > 0x7f) + (character > 0x7ff) + (character > 0xffff));
    char bytes[4] = {(char)((followers ? 0xff80U >> followers : 0) | character >> 6 * followers)};
    for (unsigned i = 1; i <= followers; i++)
        bytes[i] = (char)(0x80U | (character >> 6 * (followers - i) & 0x3fU));
    text_add_bytes(text, bytes, followers + 1);
}
