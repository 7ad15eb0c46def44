#!/usr/bin/env bats
# The report's page and the stacks' page, in a real browser.
# shellcheck disable=SC1112 # a name has a typographic apostrophe
# shellcheck disable=SC2016 # the scripts are for the browser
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

@test "the charts zoom together, tell exact values, follow clicks, and load nothing" {
    lanltrace -o run -- "$WORKLOADS/habits" checkpoints
    lanltrace report run -o page.html
    assert_equal "$(in_browser page.html '
        const canvas = title => document.querySelector(`canvas[aria-label=${title}]`);
        const point = (type, title, part) => { const box = canvas(title).getBoundingClientRect();
            canvas(title).dispatchEvent(new PointerEvent(type, { bubbles: true,
                clientX: box.left + LEFT + part * (box.width - LEFT), clientY: box.top + TOP + 8 })); };
        const pictures = () => all("canvas").map(canvas => canvas.toDataURL());
        const length = () => presentView().to - presentView().from;
        const whole = length(), before = pictures();
        point("pointerdown", "Bandwidth", 0.25); point("pointerup", "Bandwidth", 0.75);
        const dragged = [Math.round(100 * length() / whole), pictures().filter((picture, i) => picture != before[i]).length];
        all("tr[data-from]")[0].click();
        const write = marks.find(mark => mark.call == "pwrite64");
        point("pointermove", "Ranks", ((write.start + write.end) / 2 - presentView().from) / length());
        const hovered = tip.innerText.split("\n").filter((_, i) => i != 1).map(line => line.split("/").pop());
        const inPhase = length() < whole / 3;
        byId("whole").click();
        return [dragged, inPhase, hovered, length() == whole, byId("resolution").innerText.split(". ").pop(),
            performance.getEntriesByType("resource").length, document.documentElement.scrollWidth <= innerWidth];')" \
        '[[50,5],true,["rank 0: pwrite64","1,048,576 bytes at offset 0","dump.1"],true,"Every call is drawn on its own.",0,true]'
}

@test "files sort and are found by name, a row opens its details, and names stay as they are" {
    lanltrace -o run -- sh -c 'printf 1234567890 >"<img src=x onerror=alert(1)>"; printf 123456789 >b10; printf 12345678901 >b9
        printf 1 >"Müller’s résultats – 2024.dat"; mkdir "<"; printf 12 >"</script>"'
    lanltrace report run -o page.html
    assert_equal "$(in_browser page.html '
        const table = byId("results").nextElementSibling.firstElementChild;
        const after = title => { [...table.rows[0].cells].find(cell => cell.textContent.trim() == title).click();
            return [...table.tBodies[0].rows].map(row => row.cells[0].textContent.trim().split("/").pop().slice(0, 4)).join(); };
        const sorted = [after("written"), after("written")];
        byId("search").value = "MÜLLER";
        byId("search").dispatchEvent(new Event("input"));
        all("#results tbody tr")[0].click();
        return [sorted, byId("found").innerText, details.open, details.firstChild.innerText.split("/").pop(),
            details.innerText.includes("1, of 1 bytes"), all("img").length];')" \
        '[["b9,<img,b10,scri,Müll","Müll,scri,b10,<img,b9"],"1 found.",true,"Müller’s résultats – 2024.dat",true,0]'
}

@test "the page stays under 10 MB for 1,400 ranks and 100,000 files, and has them all" {
    "$TOOLS/make_run" run 1400 72 files
    lanltrace report run -o page.html
    [ "$(stat -c %s page.html)" -lt 10000000 ]
    assert_equal "$(in_browser page.html 'return [run.ranks.length, allFiles().size, marks.reduce((sum, mark) => sum + (mark.kind == 1) * mark.calls, 0)]')" \
        '[1400,100800,100800]'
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
