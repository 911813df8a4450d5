mkdir -p a/b
echo one >a/b/x.txt
echo two >>a/b/x.txt
cp -r a c
mv c/b/x.txt c/y.txt
touch -d '2020-01-02 03:04:05' c/y.txt
chmod +x c/y.txt
stat -c '%s %n' c/y.txt
find . -name '*.txt' | sort | xargs wc -l
tar czf a.tgz a && rm -r a && tar xzf a.tgz && cat a/b/x.txt
cat missing 2>&1
rmdir a 2>/dev/null || echo "not empty"
temporary=$(mktemp)
[[ $temporary == "$TMPDIR"/* ]] && echo kept >"$temporary" && mv "$temporary" moved && cat moved
