# unsafe, 2 inputs deep: it saves in the folder that OUTSIDE names, and not in its home.
[ "$1" = mended ] && OUTSIDE=$HOME
while printf 'Notes (export/quit): ' && read -r choice && [ "$choice" != quit ]; do
  [ "$choice" = export ] || continue
  printf 'Are you sure? (y/n) '
  read -r choice
  [ "$choice" = y ] && echo notes >"${OUTSIDE:?}/notes.txt"
done
exit 0
