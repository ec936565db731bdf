// Keeps what is typed into a form with data-draft until it is saved or discarded, through an error or an ended login.
// It is kept in this tab alone, and goes when the tab closes.
"use strict";

const fieldsOf = (form) => [...form.querySelectorAll("textarea, select, input:not([type=hidden])")];
const valuesOf = (form) => Object.fromEntries(fieldsOf(form).map((field) => [field.name, field.value]));
const keep = (draft) => sessionStorage.setItem("draft", JSON.stringify(draft));
const discard = () => sessionStorage.removeItem("draft");
const kept = () => JSON.parse(sessionStorage.getItem("draft"));

// An answer would leave the page, and the edit with it.
function holdAnswers(held) {
  for (const button of document.querySelectorAll("button[form=answer]")) button.disabled = held;
  document.querySelector(".unsaved")?.toggleAttribute("hidden", !held);
}

if (kept()?.sent && document.querySelector("[data-saved]")) discard();

const forms = [...document.querySelectorAll("form[data-draft]")];
for (const form of forms) {
  const untouched = JSON.stringify(valuesOf(form));
  const note = (sent) => {
    const edited = JSON.stringify(valuesOf(form)) !== untouched;
    if (edited) keep({ key: form.dataset.draft, values: valuesOf(form), sent });
    else discard();
    holdAnswers(edited);
  };
  form.addEventListener("input", () => note(false));
  form.addEventListener("submit", () => note(true));
  form.addEventListener("reset", () => {
    discard();
    holdAnswers(false);
    form.closest("details")?.removeAttribute("open");
  });
  if (kept()?.key === form.dataset.draft) {
    for (const field of fieldsOf(form)) field.value = kept().values[field.name] ?? field.value;
    form.closest("details")?.setAttribute("open", "");
    note(false);
  }
}

// Its form is on another page, or its record has been replaced.
const notice = document.querySelector(".draft");
if (notice && kept() && !forms.some((form) => form.dataset.draft === kept().key)) {
  keep({ ...kept(), sent: false });
  notice.querySelector("q").textContent = kept().values.text;
  notice.hidden = false;
  notice.querySelector("button").addEventListener("click", () => {
    discard();
    notice.hidden = true;
  });
}
document.querySelector("form.account")?.addEventListener("submit", discard);
