echo --help
echo -n --version 'a\tb' ''
echo -e -x --help 'a\tb'
