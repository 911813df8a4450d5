for ((i = 0; i < 12000; i++)); do :; done
echo "$i"
seq 150000 | tail -n 1
