// exception, 1 input deep: a command with a number that no task has.
const tasks = [];
const lines = require("readline").createInterface({ input: process.stdin, output: process.stdout, prompt: "todo> " });
console.log("Commands: add TEXT, done NUMBER, list, quit");
lines.prompt();
lines.on("line", (line) => {
  const [command, word] = line.split(" ");
  if (command === "quit") return lines.close();
  if (command === "add") tasks.push({ text: word });
  if (command === "list") console.log(tasks.length, "tasks");
  if (command === "done" && /^\d+$/.test(word) && (tasks[word] || !process.argv.includes("mended"))) tasks[word].done = true;
  lines.prompt();
});
