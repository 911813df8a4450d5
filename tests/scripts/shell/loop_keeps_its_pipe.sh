printf 'a\nb\nc\n' >letters
cat letters | while read -r letter; do
    mkdir "$letter"
    grep -c "$letter" letters
done
while read -r line; do echo "<$line>"; done
yes | head -n 2
