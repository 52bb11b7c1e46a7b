import { confirm, input, password, select } from "@inquirer/prompts";

const name = await input({ message: "Name" });
const colour = await select({ message: "Colour", choices: ["red", "green", "blue"] });
const key = await password({ message: "Key" });
const sure = await confirm({ message: "Sure?" });
console.log("got", name, colour, key.length, sure);
