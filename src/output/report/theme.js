// Light or dark: the reader's last choice, or else the system's.

const THEME_KEY = "senseflow-theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

/** Uses the browser's storage. Some browsers deny it to a file, and the choice then lasts until the page is closed. */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

let chosenTheme = withStorage((storage) => storage.getItem(THEME_KEY));

function applyTheme() {
  document.documentElement.dataset.theme = chosenTheme ?? (systemIsDark.matches ? "dark" : "light");
}

document.getElementById("theme").addEventListener("click", () => {
  chosenTheme = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
  withStorage((storage) => storage.setItem(THEME_KEY, chosenTheme));
  applyTheme();
});
systemIsDark.addEventListener("change", applyTheme);
applyTheme();
