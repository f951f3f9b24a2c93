#include "util/python_layout.h"

// clang-format off
static const struct python_layout layouts[] = {
    {10, false, 24, -1, 24, 32, 96, -1, 104, 112, 120,  -1, 40, -1,  -1, {32,  8, 176, 48,  8, -1, -1, 64, -1, 36, 48, 72, 2}},
    {11, false, 56,  8, 48, 32, 56, -1, 112, 128, 136, 184, 72, -1,  -1, {40, 16, 152, 56, 16, 68, 72, -1, 76, 68, 48, 72, 2}},
    {12, false, 56,  0,  8,  0, 56, 70, 112, 128, 136, 192, 68, -1,  -1, {40, 72, 136, -1, -1, -1, 72, -1, 72, 64, 40, 56, 2}},
    {13, false, 72, -1,  8,  0, 56, 70, 112, 128, 136, 200, 68, -1,  -1, {-1, -1, 152, -1, -1, -1, 72, -1, 72, 64, 40, 56, 2}},
    {13, true,  72, -1,  8,  0, 56, 70, 128, 144, 152, 216, 84, -1,  -1, {-1, -1, 152, -1, -1, -1, 72, -1, 88, 80, 56, 72, 2}},
    {14, false, 72, -1,  8,  0, 56, 74, 112, 128, 136, 208, 68, -1,  -1, {-1, -1, 152, -1, -1, -1, 80, -1, 72, 64, 40, 56, 2}},
    {14, true,  72, -1,  8,  0, 56, 78, 128, 144, 152, 232, 84, 72, 224, {-1, -1, 152, -1, -1, -1, 80, -1, 88, 80, 56, 72, 8}},
    {15, false, 72, -1,  8,  0, 56, 74, 112, 128, 136, 208, 68, -1,  -1, {-1, -1, 176, -1, -1, -1, 80, -1, 72, 64, 40, 56, 2}},
    {15, true,  72, -1,  8,  0, 56, 78, 128, 144, 152, 232, 84, 72, 224, {-1, -1, 176, -1, -1, -1, 80, -1, 88, 80, 56, 72, 8}},
};
// clang-format on

const struct python_layout *python_layout_of(long minor, bool is_free_threaded)
{
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        if (layouts[i].minor == minor && layouts[i].is_free_threaded == is_free_threaded)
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
