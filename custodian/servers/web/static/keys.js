// Keys and small comforts. Every page works without this file.
"use strict";

const typing = (element) => element.matches("textarea, select, input:not([type=checkbox])");

// Whatever has data-key is pressed by that key.
document.addEventListener("keydown", (event) => {
  if (typing(event.target)) {
    if (event.key === "Escape") {
      event.target.closest("details")?.removeAttribute("open");
      event.target.blur();
    } else if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
      event.target.form?.requestSubmit();
    }
    return;
  }
  // A key that is held down must not answer what the owner has not read.
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  const control = [...document.querySelectorAll("[data-key]")].find((element) => element.dataset.key === event.key);
  if (!control) return;
  event.preventDefault();
  if (typing(control)) control.select();
  else control.click();
});

let sent = false;
document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (sent) event.preventDefault();
  sent = true;
  document.body.classList.add("busy");
});
window.addEventListener("pageshow", () => {
  sent = false;
  document.body.classList.remove("busy");
});

for (const editor of document.querySelectorAll("details.editor")) {
  editor.addEventListener("toggle", () => {
    const text = editor.querySelector("textarea");
    if (!editor.open) return;
    text.focus();
    text.setSelectionRange(text.value.length, text.value.length);
  });
}

for (const all of document.querySelectorAll("[data-ticks]")) {
  const boxes = [...document.querySelectorAll(".alike input")];
  const tell = () => {
    const ticked = boxes.filter((box) => box.checked).length;
    document.querySelector(".together").textContent = ticked ? `Your answer also goes to the ${ticked} ticked below.` : "";
  };
  all.hidden = false;
  all.addEventListener("click", () => {
    const tick = !boxes.every((box) => box.checked);
    for (const box of boxes) box.checked = tick;
    tell();
  });
  for (const box of boxes) box.addEventListener("change", tell);
}

// The link that `custodian ui` prints carries the key after its #.
const key = new URLSearchParams(location.hash.slice(1)).get("key");
const login = document.querySelector("form.login");
if (key && login) {
  history.replaceState(null, "", location.pathname + location.search);
  login.elements.key.value = key;
  login.requestSubmit();
}
