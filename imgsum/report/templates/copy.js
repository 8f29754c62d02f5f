for (const button of all(".copy")) {
  button.addEventListener("click", async () => {
    const code = button.previousElementSibling;
    getSelection().selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Selected";  // the browser refused, so the user copies it
    }
    setTimeout(() => { button.textContent = "Copy"; }, 2000);
  });
}
