# The builtins that are short in jq's own language. A definition can use only those above it.

def error(message): message | error;
def halt_error: halt_error(5);
def debug(message): (message | debug | empty), .;
def select(condition): if condition then . else empty end;
def map(f): [.[] | f];
def map_values(f): .[] |= f;

def nulls: select(. == null);
def values: select(. != null);
def booleans: select(type == "boolean");
def numbers: select(type == "number");
def strings: select(type == "string");
def arrays: select(type == "array");
def objects: select(type == "object");
def iterables: select(. >= []);
def scalars: select(. < []);
def isfinite: type == "number" and (isinfinite | not);
def finites: select(isfinite);
def normals: select(isnormal);
def abs: if type != "number" then error("\(type) has no absolute value") elif . < 0 then -. else . end;
def logb: if . == 0 then -infinite else frexp[1] - 1 end;
def significand: frexp[0] * 2;
def gamma: lgamma;
def toarray: if type == "array" then . else [.] end;

def range($from; $to): range($from; $to; 1);
def range($to): range(0; $to; 1);
def recurse(f): def descend: ., (f | descend); descend;
def recurse(f; condition): recurse(f | select(condition));
def recurse: ..;
def recurse_down: ..;
def repeat(f): def again: f, again; again;
def while(condition; f): def again: if condition then ., (f | again) else empty end; again;
def until(condition; f): def again: if condition then . else f | again end; again;
def first: .[0];
def last: .[-1];
def last(f): _last(f);
def nth($index): .[$index];
def nth($index; f): if $index < 0 then error("Out of bounds negative array index") else first(skip($index; f)) end;
def isempty(f): [limit(1; f)] == [];
def any(f; condition): isempty(f | select(condition)) | not;
def all(f; condition): isempty(f | select(condition | not));
def any(condition): any(.[]; condition);
def all(condition): all(.[]; condition);
def any: any(.);
def all: all(.);

def getpath($path): reduce $path[] as $key (.; .[$key]);
def paths: skip(1; path(..));
def paths(condition): path(.[]? | .. | select(condition));
def leaf_paths: paths(scalars);
def del(f): delpaths([path(f)]);
def pick(f): . as $source | reduce path(f) as $path (null; setpath($path; $source | getpath($path)));
def walk(f): def visit: if type == "array" then map(visit) elif type == "object" then map_values(visit) else . end | f; visit;

def add(f): reduce f as $item (null; . + $item);
def add: add(.[]);
def to_entries: [keys_unsorted[] as $key | {$key, value: .[$key]}];
def from_entries: add({}, (.[] | {(.key // .Key // .name // .Name): (if has("value") then .value else .Value end)}));
def with_entries(f): to_entries | map(f) | from_entries;
def in(container): . as $key | container | has($key);
def inside(whole): . as $part | whole | contains($part);
def index($part): indices($part)[0];
def rindex($part): indices($part)[-1];
def sort: _sort_by(.);
def sort_by(f): _sort_by(map([f]));
def group_by(f): _group_by(map([f]));
def unique: _group_by(.) | map(.[0]);
def unique_by(f): group_by(f) | map(.[0]);
def min: _min_by(.);
def max: _max_by(.);
def min_by(f): _min_by(map([f]));
def max_by(f): _max_by(map([f]));
def flatten: flatten(infinite);
def _nwise($size): .[range(0; [length, 1] | max; $size) as $start | {$start, end: ($start + $size)}];
def transpose: . as $rows | [range(map(length) | max // 0) as $column | $rows | map(.[$column])];
def combinations: reduce .[] as $choices ([[]]; map(. + ($choices[] | [.]))) | .[];
def combinations($count): [limit($count; repeat(.))] | combinations;

def IN(candidates): . as $item | any(candidates; . == $item);
def IN(items; candidates): any(items == candidates; .);
def INDEX(rows; key): reduce rows as $row ({}; .[$row | key | tostring] = $row);
def INDEX(key): INDEX(.[]; key);
def JOIN($table; rows; key): rows | [., $table[key]];
def JOIN($table; rows; key; combine): JOIN($table; rows; key) | combine;
def JOIN($table; key): [JOIN($table; .[]; key)];

def truncate_stream(events): . as $depth | null | events | select(.[0] | length > $depth) | .[0] |= .[$depth:];

# With one argument, these also take `[pattern, flags]`.
def test($regex): ($regex | toarray) as [$pattern, $flags] | test($pattern; $flags);
def match($pattern; $flags): _matches($pattern; $flags)[];
def match($regex): ($regex | toarray) as [$pattern, $flags] | match($pattern; $flags);
def capture($pattern; $flags): _captures($pattern; $flags)[];
def capture($regex): ($regex | toarray) as [$pattern, $flags] | capture($pattern; $flags);
def scan($pattern; $flags): match($pattern; $flags + "g") | if .captures == [] then .string else .captures | map(.string) end;
def scan($pattern): scan($pattern; null);
def splits($pattern; $flags): split($pattern; $flags)[];
def splits($pattern): splits($pattern; null);
def sub($pattern; replacement; $flags): _substitute($pattern; $flags; replacement);
def sub($pattern; replacement): _substitute($pattern; null; replacement);
def gsub($pattern; replacement; $flags): _substitute($pattern; $flags + "g"; replacement);
def gsub($pattern; replacement): _substitute($pattern; "g"; replacement);
def trimstr($affix): ltrimstr($affix) | rtrimstr($affix);

def todateiso8601: strftime("%Y-%m-%dT%H:%M:%SZ");
def fromdateiso8601: strptime("%Y-%m-%dT%H:%M:%SZ") | mktime;
def todate: todateiso8601;
def fromdate: fromdateiso8601;
