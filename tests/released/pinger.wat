;; The component of the skill `pinger`, whose one tool answers "pong". The stored digest is of the bytes that this
;; assembles to. It has numbers in place of names, since an assembler adds names to its output in its own way.
(component
  (core module
    (memory (export "memory") 1)
    (data (i32.const 100) "ping")
    (data (i32.const 110) "Answers pong.")
    (data (i32.const 130) "{\"type\":\"object\"}")
    (data (i32.const 150) "pong")
    ;; A list of one tool: its name, its description, its input schema and no output schema.
    (data (i32.const 200) "\d0\00\00\00\01\00\00\00\64\00\00\00\04\00\00\00\6e\00\00\00\0d\00\00\00\82\00\00\00\11\00\00\00")
    ;; A successful result with one item of text.
    (data (i32.const 300) "\00\00\00\00\40\01\00\00\01\00\00\00")
    (data (i32.const 320) "\00\00\00\00\96\00\00\00\04\00\00\00")
    (func (export "list") (result i32) (i32.const 200))
    (func (export "call") (param i32 i32 i32 i32) (result i32) (i32.const 300))
    ;; The arguments are never read, so they can all go to one place.
    (func (export "realloc") (param i32 i32 i32 i32) (result i32) (i32.const 1024)))
  (core instance (instantiate 0))
  (alias core export 0 "memory" (core memory))
  (alias core export 0 "list" (core func))
  (alias core export 0 "call" (core func))
  (alias core export 0 "realloc" (core func))
  (type (;0;) (option string))
  (type (;1;) (record (field "name" string) (field "description" string) (field "input-schema" string) (field "output-schema" 0)))
  (type (;2;) (list u8))
  (type (;3;) (record (field "media-type" string) (field "data" 2)))
  (type (;4;) (variant (case "text" string) (case "json" string) (case "blob" 3)))
  (type (;5;) (variant (case "unknown-tool" string) (case "invalid-arguments" string) (case "failed" string)))
  (type (;6;) (list 1))
  (type (;7;) (list 4))
  (type (;8;) (result 7 (error 5)))
  (type (;9;) (func (result 6)))
  (type (;10;) (func (param "name" string) (param "arguments" string) (result 8)))
  (func (type 9) (canon lift (core func 0) (memory 0)))
  (func (type 10) (canon lift (core func 1) (memory 0) (realloc 2)))
  (instance
    (export "tool" (type 1))
    (export "blob" (type 3))
    (export "content" (type 4))
    (export "error" (type 5))
    (export "list" (func 0))
    (export "call" (func 1)))
  (export "skillcell:skill/tools@0.1.0" (instance 0)))
