printf 'a\nb\n' > one
printf 'c\n' > two
gawk -i inplace '{ print toupper($0) } END { print NR }' one two
cat one two
ls
