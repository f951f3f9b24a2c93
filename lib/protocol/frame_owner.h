/* Whose code a frame is in. The library decides, and tells the command. */
#ifndef PROTOCOL_FRAME_OWNER_H
#define PROTOCOL_FRAME_OWNER_H

enum frame_owner {
    OWNER_USER,
    OWNER_LIBRARY,
    OWNER_SYSTEM, /* C's, C++'s or Python's own library, or the loader */
    OWNER_CUCHECK,
};

/* Python's frames have this for their module. */
#define SCRIPT_MODULE "Python"

#endif
