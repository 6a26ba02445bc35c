// The matrices that score a key by its distance from the query. A model that streams has them in
// its file; for a whole utterance they would be too long, and are projected from sinusoids each
// time.
#ifndef OIDO_POSITIONS_H
#define OIDO_POSITIONS_H

#include "workspace.h"

// Row 0 is for the key that is furthest ahead: the end of a full chunk, or of the utterance.
// It has no rows if the module has no relative positions.
oido_matrix oido_positions(const oido_module *module, const uint8_t *projected, uint32_t utterance,
                           uint32_t head);

// These two are for a module that projects them.
void oido_add_position_needs(const oido_module *module, oido_needs *needs);
void oido_project_positions(oido_workspace *space, const oido_module *module, uint8_t *projected);

#endif
