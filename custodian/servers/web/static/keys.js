// Keys and small comforts. Every page works without this file.
"use strict";

const typing = (element) => element.matches("textarea, select, input:not([type=checkbox])");

// A key that is struck twice by accident would answer the next item too.
const DOUBLE_PRESS_MS = 700;
function isSecondPress(key) {
  const last = JSON.parse(sessionStorage.getItem("press"));
  const second = last?.key === key && Date.now() - last.at < DOUBLE_PRESS_MS;
  if (!second) sessionStorage.setItem("press", JSON.stringify({ key, at: Date.now() }));
  return second;
}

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
  if (isSecondPress(event.key) && control.matches("button:not([type=button])")) return;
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
  const boxes = [...document.querySelectorAll(".ticks input")];
  const tell = () => {
    const ticked = document.querySelectorAll(".alike :checked").length;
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

// The link that `custodian ui` prints carries the key after its #. In a tab that shows the login, it loads no page.
function logInByLink() {
  const key = new URLSearchParams(location.hash.slice(1)).get("key");
  const login = document.querySelector("form.login");
  if (!key || !login) return;
  history.replaceState(null, "", location.pathname + location.search);
  login.elements.key.value = key;
  login.requestSubmit();
}
window.addEventListener("hashchange", logInByLink);
logInByLink();
