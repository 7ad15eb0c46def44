/* The report's charts. Each is an HTML figure around an SVG that stands on its own. */
#pragma once

#include "common/base/buffer.h"
#include "reports/analysis/timeline.h"

void put_bandwidth_chart(struct buffer *text, const struct timeline *timeline);
/* Rank against time. */
void put_heat_map(struct buffer *text, const struct timeline *timeline, enum activity direction);
void put_offset_chart(struct buffer *text, const struct timeline *timeline,
                      const struct offset_map *map);
void put_size_chart(struct buffer *text, const struct traffic *traffic, const char *title);
