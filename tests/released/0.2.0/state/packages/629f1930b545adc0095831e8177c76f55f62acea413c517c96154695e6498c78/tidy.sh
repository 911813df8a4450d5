echo "new a" > docs/a
mv docs/b moved
rm old
echo more >> log
