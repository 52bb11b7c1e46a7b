# hang, 2 inputs deep: counting down in steps of 0.
while printf '(c)ount down or (q)uit? ' && read -r choice && [ "$choice" != q ]; do
  [ "$choice" = c ] || continue
  printf 'Step: '
  read -r step
  case $step$1 in [1-9] | [1-9]mended | 0) ;; *) continue ;; esac
  left=10
  while [ $left -gt 0 ]; do left=$((left - step)); done
done
