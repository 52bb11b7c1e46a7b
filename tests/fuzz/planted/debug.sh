# never, 2 inputs deep: an empty search prints a line that was meant for its author.
while printf '1. Search\n2. Quit\n> ' && read -r choice && [ "$choice" != 2 ]; do
  [ "$choice" = 1 ] || continue
  printf 'Search for: '
  read -r text
  if [ -z "$text$1" ]; then echo "DEBUG query=None"; else echo "Nothing found"; fi
done
