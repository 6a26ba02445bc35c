// Whistle, a network of its own behind the engine's front end. docs/whistle.md describes it.
//
// To leave it out, define OIDO_WITHOUT_WHISTLE and compile none of the files named whistle*.
#ifndef OIDO_WHISTLE_H
#define OIDO_WHISTLE_H

#include "engine.h"

#ifndef OIDO_WITHOUT_WHISTLE

oido_status oido_whistle_check(const oido_contents *contents);

// As oido_encoder_place(), and the last to take from `large`. Returns the bytes of further room
// there that would be put to use.
uint32_t oido_whistle_place(oido_encoder *encoder, const oido_contents *contents,
                            uint32_t least_work, oido_arena *fast, oido_arena *large);

// Takes the rest of `large`, and copies the decoder's weights into it.
void oido_whistle_cache(oido_encoder *encoder, oido_arena *large);

// Fills in the turn's result from the levels of the first `hops` hops, which it overwrites.
void oido_whistle_run(oido_engine *engine, uint32_t hops, bool cut_short);

// Whether the fast codebook kernel agrees with its plain twin. Spoils any turn in progress.
bool oido_whistle_sums_are_right(oido_engine *engine);

#else

// No such model opens, so the others are never reached.
#define oido_whistle_check(contents) OIDO_NOT_BUILT_IN
#define oido_whistle_place(encoder, contents, least_work, fast, large) 0
#define oido_whistle_cache(encoder, large) (void)0
#define oido_whistle_run(engine, hops, cut_short) (void)0
#define oido_whistle_sums_are_right(engine) true

#endif
#endif
