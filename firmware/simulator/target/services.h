// What `simcall` does for the engine's runtime: the number goes in a4, and arguments in a2 and a3.
#ifndef SERVICES_H
#define SERVICES_H

// a2 = a2 / a3, as floats. The chip's own sequence starts from a table that is not published.
#define SERVICE_DIVIDE 1
// Waits for the last preload, then starts one of a3 bytes at a2.
#define SERVICE_PRELOAD 2

#endif
