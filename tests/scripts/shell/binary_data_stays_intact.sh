echo 'AP/+gA0KAA==' | base64 -d >bytes
cat bytes | tee copy | gzip | gunzip | od -An -tx1
cmp bytes copy && echo same
head -c 16 /dev/urandom | wc -c
echo discarded >/dev/null
echo shown >/dev/stdout
cat /dev/stdin
