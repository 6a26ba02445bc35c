#include "subwords.h"

#define MOST_PER_FRAME 16u

static bool is_width(uint32_t width) {
  return width && width % OIDO_VECTOR == 0 && width <= OIDO_MAX_COLUMNS;
}

static oido_matrix read_matrix(oido_reader *reader, uint32_t rows, uint32_t columns) {
  return oido_read_matrices(reader, 1, rows, columns, OIDO_TIGHT | 8);
}

static void read_cell(oido_reader *reader, uint32_t embedded, uint32_t hidden, uint32_t gates,
                      uint32_t outputs, oido_subwords *subwords) {
  if (!oido_require(reader, is_width(embedded) && is_width(hidden))) return;
  oido_cell *cell = &subwords->cell;
  cell->embedding.width = embedded;
  cell->embedding.scales = oido_read(reader, subwords->pieces.count, sizeof(float));
  cell->embedding.codes = oido_read(reader, subwords->pieces.count, embedded);
  cell->input = read_matrix(reader, gates * hidden, embedded);
  cell->recurrent = read_matrix(reader, gates * hidden, hidden);
  cell->output = read_matrix(reader, outputs, hidden);
}

void oido_read_ctc(oido_reader *reader, const uint32_t *values, oido_subwords *subwords) {
  subwords->width = values[0];
  oido_require(reader, is_width(subwords->width));
  subwords->head = read_matrix(reader, subwords->pieces.count, subwords->width);
}

void oido_read_language_model(oido_reader *reader, const uint32_t *values,
                              oido_subwords *subwords) {
  subwords->beams = values[2];
  subwords->candidates = values[3];
  oido_require(reader, subwords->beams && subwords->beams <= OIDO_MAX_BEAMS &&
                           subwords->candidates && subwords->candidates <= OIDO_RANKED_PIECES);
  subwords->fusion = oido_read(reader, 1, sizeof(oido_fusion));
  read_cell(reader, values[0], values[1], 3, subwords->pieces.count, subwords);
}

void oido_read_transducer(oido_reader *reader, const uint32_t *values, oido_subwords *subwords) {
  uint32_t joint = values[3];
  subwords->width = values[0];
  subwords->most_per_frame = values[4];
  oido_require(reader, is_width(subwords->width) && is_width(joint) && subwords->most_per_frame &&
                           subwords->most_per_frame <= MOST_PER_FRAME);
  subwords->from_encoder = read_matrix(reader, joint, subwords->width);
  read_cell(reader, values[1], values[2], 4, joint, subwords);
  subwords->head = read_matrix(reader, subwords->pieces.count, joint);
}
