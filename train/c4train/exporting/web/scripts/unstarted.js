// Comes first in the file, and says so if the scripts at its end are missing or can't run.

addEventListener("DOMContentLoaded", () => {
  if (window.modules?.["game.js"]) return;
  document.body.style.padding = "16px";
  document.body.textContent = document.getElementById("end")
    ? "This page can't run in this browser. Open it in a newer one."
    : "This file was cut short, so the game can't start. Download it again, or ask for a new copy.";
});
