set -eu
name='a file'
echo text >"$name"
while [[ -L $name ]]; do echo link && break; done
[[ ! -h "$name" && ! -p missing ]] && echo plain
[[ -f $name && (-x "$(echo "$name")" || -S $name) ]] || echo 'no program'
[[ $name -nt missing ]] && echo newer
[[ "$name" -ot missing || ! ./"$name" -ef $name ]] || echo same
option=-h
[[ $option == -h && "-L" != "$option" ]] && echo operand
[[ -n $(grep -L absent "$name") ]] && echo listed
