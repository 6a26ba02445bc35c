// All that the engine asks of its platform.
#ifndef OIDO_PORT_H
#define OIDO_PORT_H

#include <stddef.h>
#include <stdint.h>

// Waits for the previous request, then starts bringing these bytes into the data cache in the
// background. With no bytes, or an address that isn't cached, it only waits.
void oido_port_preload(const void *address, size_t bytes);

uint32_t oido_port_cycles(void);

#endif
