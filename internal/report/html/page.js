// The page reads without this script, which adds the search and names the workload above a story.
"use strict";

const table = document.querySelector("#workloads table");
const search = document.querySelector("[role=search]");

// Alike workloads share one story, so its heading is filled in as it opens.
table?.addEventListener("click", (event) => {
  const story = event.target.popoverTargetElement;
  if (story) {
    const names = event.target.closest("tr").querySelectorAll("th > b, th > i");
    story.querySelector(".about span").textContent = " · " + Array.from(names, (name) => name.textContent).join(" in ");
  }
});

// wordsOf returns what a row is found by: its text, the checks that it does not pass, and its actions.
function wordsOf(row) {
  const heads = table.tHead.rows[0].cells;
  const words = Array.from(row.cells, (cell, column) =>
    cell.querySelector("button") ? cell.textContent + " " + heads[column].dataset.check : cell.textContent);
  const actions = row.dataset.actions?.split(" ").map((number) => "action:" + number) ?? [];
  return { row, actions, text: words.join(" ").toLowerCase() };
}

function matches(entry, word) {
  if (word.length > 1 && word.startsWith("-")) {
    return !matches(entry, word.slice(1));
  }
  return word.startsWith("action:") ? entry.actions.includes(word) : entry.text.includes(word);
}

function startSearch() {
  const input = search.querySelector("input");
  const entries = Array.from(table.tBodies[0].rows, wordsOf);

  function filter() {
    const words = input.value.toLowerCase().split(/\s+/).filter(Boolean);
    let shown = 0;
    for (const entry of entries) {
      entry.row.hidden = !words.every((word) => matches(entry, word));
      shown += entry.row.hidden ? 0 : 1;
    }
    search.querySelector("output").value = words.length ? `${shown} of ${entries.length} match "${input.value.trim()}"` : "";
  }

  function filterAndRemember() {
    filter();
    const url = new URL(location);
    if (input.value) {
      url.searchParams.set("q", input.value);
    } else {
      url.searchParams.delete("q");
    }
    try {
      history.replaceState(null, "", url);
    } catch {
      // A preview in a sandboxed frame may have no URL to change. The search works there all the same.
    }
  }

  input.addEventListener("input", filterAndRemember);
  for (const link of document.querySelectorAll("[data-search]")) {
    link.hidden = false;
    link.addEventListener("click", (event) => {
      event.preventDefault();
      input.value = link.dataset.search;
      filterAndRemember();
      input.focus();
      search.parentElement.scrollIntoView();
    });
  }
  document.addEventListener("keydown", (event) => {
    if (event.key === "/" && event.target !== input && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      input.focus();
    }
  });

  search.hidden = false;
  input.value = new URL(location).searchParams.get("q") ?? "";
  filter();
  if (input.value && !location.hash) {
    search.parentElement.scrollIntoView();
  }
}

if (search) {
  startSearch();
}
