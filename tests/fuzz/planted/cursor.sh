# terminal, 2 inputs deep: quitting from the viewer leaves the cursor hidden.
while printf 'Home: [v]iew [q]uit ' && read -r choice && [ "$choice" != q ]; do
  [ "$choice" = v ] || continue
  printf '\033[?25lViewer: [b]ack [x] exit '
  read -r choice
  [ "$choice$1" = x ] && exit
  printf '\033[?25h'
done
