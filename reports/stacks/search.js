// Marks the frames that hold what is typed, and unfolds the branches that lead to them.
"use strict";

const searchBox = document.querySelector("input");

searchBox?.addEventListener("input", () => {
    const sought = searchBox.value.toLowerCase();
    for (const frame of document.querySelectorAll(".frame")) {
        const isFound = sought !== "" && (frame.textContent ?? "").toLowerCase().includes(sought);
        frame.classList.toggle("found", isFound);
        let branch = isFound ? frame.closest("details") : null;
        for (; branch; branch = branch.parentElement?.closest("details") ?? null) branch.open = true;
    }
    document.querySelector(".found")?.scrollIntoView({ block: "nearest" });
});
