import { confirm, select, text } from "@clack/prompts";

const name = await text({ message: "Name" });
const options = ["red", "green", "blue"].map((value) => ({ value }));
const colour = await select({ message: "Colour", options });
const sure = await confirm({ message: "Sure?" });
console.log("got", name, colour, sure);
