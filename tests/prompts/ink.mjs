import { Box, render, Text } from "ink";
import TextInput from "ink-text-input";
import { createElement, useState } from "react";

function Greeter() {
  const [typed, setTyped] = useState("");
  const [name, setName] = useState(null);
  if (name !== null) {
    return createElement(Text, null, `Welcome, ${name}!`);
  }
  const input = createElement(TextInput, { value: typed, onChange: setTyped, onSubmit: setName });
  return createElement(Box, null, createElement(Text, null, "Name: "), input);
}

render(createElement(Greeter));
