#!/usr/bin/env bats
# The check that keeps the tree true to docs/architecture.md.
load ../support/helpers

@test "each kind of breach is named" {
    cp -r "$ROOT"/{Makefile,docs,common,filters,tracer,skew,reports,aggregator,replay,launcher} .
    "$ROOT/.ci/layers" .
    echo '#include "reports/reader/private.h"' >>aggregator/store.c
    echo '#include "cpu.h"' >>common/base/error.c
    echo '#include "reports/export/row.h"' >>reports/symbols/variables.c
    echo '#ifdef __x86_64__' >>skew/timing.c
    echo '#include "tracer/live/live.h"' >>tracer/threads/rank.c
    sed -i '/^| .tracer\/threads\/. /s/ |$/, live |/' docs/architecture.md
    mkdir tracer/new
    touch tracer/new/new.c reports/{1..9}.c
    run -1 "$ROOT/.ci/layers" .
    assert_equal "$(grep -v '^reports/[1-9]\.c' <<<"$output")" \
        "aggregator/store.c includes reports/reader/private.h, which is its own folder's alone
common/base/error.c includes cpu.h: only arch/ may name a CPU's header
reports/symbols/variables.c includes reports/export/row.h, but the row of reports/symbols/ does not allow reports/export/
tracer/new/new.c is in a folder that docs/architecture.md lacks
tracer/threads/rank.c includes tracer/live/live.h, but tracer/live/ comes after tracer/threads/ in the tables
reports/ has 9 source files outside its subfolders; the limit is 8
skew/timing.c names a CPU outside an arch/CPU/ folder"
}
