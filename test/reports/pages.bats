#!/usr/bin/env bats
# The report's page and the stacks' page, in a real browser.
load ../support/helpers
load ../support/stacks

teardown() {
    end_job
}

# in_browser PAGE SCRIPT: what the script returns, run in the page once that has loaded.
in_browser() {
    local flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
        --disable-component-update --disable-sync "--user-data-dir=$PWD/profile"
        '--host-resolver-rules=MAP * ~NOTFOUND' '--window-size=1400,1000')
    [ "$(id -u)" != 0 ] || flags+=(--no-sandbox)
    {
        sed '1a <script>var errors = []; onerror = error => errors.push(error);</script>' "$1"
        echo "<script>const all = selector => [...document.querySelectorAll(selector)];
            const answer = JSON.stringify((() => { $2 })());
            document.title = 'ANSWER' + encodeURIComponent(errors.length ? JSON.stringify(errors) : answer);</script>"
    } >probed.html
    answer=$(timeout 100 chromium "${flags[@]}" --dump-dom "file://$PWD/probed.html" 2>browser.err |
        sed -n 's/.*<title>ANSWER\([^<]*\)<.*/\1/p')
    [ -n "$answer" ] || tail browser.err >&2
    printf '%b\n' "${answer//%/\\x}"
}

@test "the report has its charts with labelled axes, and loads nothing" {
    "$TOOLS/make_run" run 32 2000 strided
    lanltrace report run -o page.html
    assert_equal "$(in_browser page.html '
        const spills = svg => [...svg.querySelectorAll("text")].some(text => {
            const inner = text.getBoundingClientRect(), outer = svg.getBoundingClientRect();
            return inner.left < outer.left - 1 || inner.right > outer.right + 1 || inner.bottom > outer.bottom + 1; });
        const titles = svg => [...svg.querySelectorAll("text")].map(text => text.textContent)
            .filter(text => /^[A-Z][a-z]{2}/.test(text)).sort();
        return [all(".charts svg").map(titles), all("svg").filter(spills).length,
            performance.getEntriesByType("resource").length,
            document.documentElement.scrollWidth <= innerWidth];' | sed -E 's/ \([^)]*\)/ (UNIT)/g')" \
        '[[["All ranks (UNIT)","Time since the start (UNIT)"],["Each rank (UNIT)","Rank","Time since the start (UNIT)"],["Requests (UNIT)","Size (UNIT)"],["Offset (UNIT)","Rank","Time since the start (UNIT)"]],0,0,true]'
}

@test "the file table sorts by number and by name, and markup in a name stays text" {
    lanltrace -o run -- sh -c 'printf 1234567890 >"<img src=x onerror=alert(1)>"; printf 123456789 >b10; printf 12345678901 >b9'
    lanltrace report run -o page.html
    assert_equal "$(in_browser page.html '
        const table = all(".sortable table")[0];
        const after = title => { [...table.rows[0].cells].find(cell => cell.textContent.trim() == title).click();
            return [...table.tBodies[0].rows].map(row => row.cells[0].textContent.trim().split("/").pop().slice(0, 4)); };
        return [after("written"), after("written"), after("path"), all("img").length];')" \
        '[["b9","<img","b10"],["b10","<img","b9"],["<img","b9","b10"],0]'
}

@test "the page stays under 5 MB for 1,400 ranks, and for 100,000 files" {
    "$TOOLS/make_run" ranks 1400 200 strided
    "$TOOLS/make_run" files 100 1000 files
    for run in ranks files; do
        lanltrace report "$run" -o "$run.html"
        [ "$(stat -c %s "$run.html")" -lt 5000000 ]
    done
    assert_equal "$(in_browser ranks.html 'return Math.max(...all("tbody").map(body => body.rows.length))')" 1400
}

@test "the stacks' page shows the tree" {
    mkfifo gate
    start_ranks 4 "$PROGRAMS/hang.mpich"
    await_tree "$(hang_tree '[0-3]' 4 '[0,2-3]' HOST)"
    shown=$(in_browser stacks/hang.mpich.html 'return document.body.innerText')
    for part in '[0,2-3]' read_input MPI_Barrier 'blocked in read'; do
        assert_contains "$shown" "$part"
    done
}
