printf 'Name? '
read name
printf 'Password: '
stty -echo
read password
stty echo
printf '\nHello, %s\n' "$name"
seq 40
echo "$name" > name.txt
seq 60 | tr "\n" "\000" > numbers.bin
