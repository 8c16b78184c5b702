;; An extension module for CPython on wasm32, linked in before the interpreter starts.
;;
;; A set's order follows the low bits of its members' hashes. This gives strings, bytes and tuples the low bits that
;; they have on 64-bit Linux under PYTHONHASHSEED=0, so that sets of them come out in the same order there and here.
;; Offsets: an object's type is at 4 and a string's cached hash at 12; a type's tp_hash is at 60, tp_base at 128 and
;; tp_alloc at 152.
(module
  (@dylink.0 (mem-info (memory 128 3) (table 4 0)) (needed "libc.so" "libpython3.14.so"))
  (import "env" "memory" (memory 0))
  (import "env" "__indirect_function_table" (table 0 funcref))
  (import "env" "__memory_base" (global $data i32))
  (import "env" "__table_base" (global $functions i32))
  (import "GOT.mem" "PySet_Type" (global $set_type (mut i32)))
  (import "GOT.mem" "PyTuple_Type" (global $tuple_type (mut i32)))
  (import "GOT.mem" "PyUnicode_Type" (global $str_type (mut i32)))
  (import "env" "putenv" (func $putenv (param i32) (result i32)))
  (import "env" "PyHash_GetFuncDef" (func $hash_definition (result i32)))
  (import "env" "PyModuleDef_Init" (func $define_module (param i32) (result i32)))
  (import "env" "PyObject_Hash" (func $hash (param i32) (result i32)))
  (import "env" "PyTuple_GetItem" (func $item (param i32 i32) (result i32)))
  (import "env" "PyTuple_Size" (func $size (param i32) (result i32)))
  (import "env" "PyType_GenericAlloc" (func $allocate (param i32 i32) (result i32)))
  (import "env" "Py_NewRef" (func $new_reference (param i32) (result i32)))

  (global $last_hash (mut i64) (i64.const 0))
  (global $set_subclass (mut i32) (i32.const 0))
  (global $frozenset_subclass (mut i32) (i32.const 0))
  ;; Names at 0, 17 and 24, then room for the table of methods at 40 and the module's definition at 72.
  (data (global.get $data) "PYTHONHASHSEED=0\00native\00redirect\00")
  (elem (global.get $functions) func $hash_bytes $hash_tuple $allocate_subclass $redirect)

  ;; SipHash-1-3 with a key of zero: one round for each word, one for the rest with the length, and three to finish.
  (func $hash_bytes (param $at i32) (param $length i32) (result i32)
    (local $a i64) (local $b i64) (local $c i64) (local $d i64) (local $word i64) (local $left i32)
    (local.set $a (i64.const 0x736f6d6570736575))
    (local.set $b (i64.const 0x646f72616e646f6d))
    (local.set $c (i64.const 0x6c7967656e657261))
    (local.set $d (i64.const 0x7465646279746573))
    (local.set $left (local.get $length))
    (loop $round
      (local.set $word (i64.const 0))
      (if (i32.gt_s (local.get $left) (i32.const 0)) (then (local.set $word (i64.load (local.get $at)))))
      (if (i32.lt_u (local.get $left) (i32.const 8))
        (then (local.set $word (i64.or
          (i64.shl (i64.extend_i32_u (local.get $length)) (i64.const 56))
          (i64.and (local.get $word) (i64.sub
            (i64.shl (i64.const 1) (i64.extend_i32_u (i32.mul (local.get $left) (i32.const 8))))
            (i64.const 1)))))))
      (if (i32.ge_u (local.get $left) (i32.const -8)) (then (local.set $c (i64.xor (local.get $c) (i64.const 0xff)))))
      (local.set $d (i64.xor (local.get $d) (local.get $word)))
      (local.set $a (i64.add (local.get $a) (local.get $b)))
      (local.set $c (i64.add (local.get $c) (local.get $d)))
      (local.set $b (i64.xor (i64.rotl (local.get $b) (i64.const 13)) (local.get $a)))
      (local.set $d (i64.xor (i64.rotl (local.get $d) (i64.const 16)) (local.get $c)))
      (local.set $c (i64.add (local.get $c) (local.get $b)))
      (local.set $a (i64.add (i64.rotl (local.get $a) (i64.const 32)) (local.get $d)))
      (local.set $b (i64.xor (i64.rotl (local.get $b) (i64.const 17)) (local.get $c)))
      (local.set $d (i64.xor (i64.rotl (local.get $d) (i64.const 21)) (local.get $a)))
      (local.set $c (i64.rotl (local.get $c) (i64.const 32)))
      (local.set $a (i64.xor (local.get $a) (local.get $word)))
      (local.set $at (i32.add (local.get $at) (i32.const 8)))
      (br_if $round (i32.ge_s (local.tee $left (i32.sub (local.get $left) (i32.const 8))) (i32.const -24))))
    (global.set $last_hash (i64.xor (i64.xor (local.get $a) (local.get $b)) (i64.xor (local.get $c) (local.get $d))))
    (i32.wrap_i64 (global.get $last_hash)))

  (func $hash_tuple (param $tuple i32) (result i32) (i32.wrap_i64 (call $wide_tuple_hash (local.get $tuple))))

  ;; The 64-bit xxHash of the items' hashes. As everywhere in CPython, -1 stands for an exception.
  (func $wide_tuple_hash (param $tuple i32) (result i64)
    (local $sum i64) (local $lane i64) (local $at i32)
    (local.set $sum (i64.const 2870177450012600261))
    (block $done
      (loop $next
        (br_if $done (i32.eq (local.get $at) (call $size (local.get $tuple))))
        (local.set $lane (call $wide_hash (call $item (local.get $tuple) (local.get $at))))
        (if (i64.eq (local.get $lane) (i64.const -1)) (then (return (i64.const -1))))
        (local.set $sum (i64.add (local.get $sum) (i64.mul (local.get $lane) (i64.const 14029467366897019727))))
        (local.set $sum (i64.mul (i64.rotl (local.get $sum) (i64.const 31)) (i64.const 11400714785074694791)))
        (local.set $at (i32.add (local.get $at) (i32.const 1)))
        (br $next)))
    (local.set $sum (i64.add (local.get $sum)
      (i64.xor (i64.extend_i32_u (local.get $at)) (i64.xor (i64.const 2870177450012600261) (i64.const 3527539)))))
    (i64.sub (local.get $sum) (i64.extend_i32_u (i32.eq (i32.wrap_i64 (local.get $sum)) (i32.const -1)))))

  ;; Equal objects must agree, so the wide hash of a subclass of str is that of the string.
  (func $wide_hash (param $object i32) (result i64)
    (local $method i32)
    (local.set $method (i32.load offset=60 (i32.load offset=4 (local.get $object))))
    (if (i32.eq (local.get $method) (i32.load offset=60 (global.get $tuple_type)))
      (then (return (call $wide_tuple_hash (local.get $object)))))
    (if (i32.eq (local.get $method) (i32.load offset=60 (global.get $str_type)))
      (then
        (i32.store offset=12 (local.get $object) (i32.const -1))
        (global.set $last_hash (i64.const 0))
        (drop (call $hash (local.get $object)))
        (return (global.get $last_hash))))
    (i64.extend_i32_s (call $hash (local.get $object))))

  (func $allocate_subclass (param $type i32) (param $items i32) (result i32)
    (call $allocate
      (select (global.get $set_subclass) (global.get $frozenset_subclass)
        (i32.eq (local.get $type) (global.get $set_type)))
      (local.get $items)))

  ;; redirect(subclass): from now on, every new set, or every new frozenset, is an instance of this subclass of it.
  (func $redirect (param $module i32) (param $subclass i32) (result i32)
    (local $base i32)
    (local.set $base (i32.load offset=128 (local.get $subclass)))
    (if (i32.eq (local.get $base) (global.get $set_type))
      (then (global.set $set_subclass (local.get $subclass)))
      (else (global.set $frozenset_subclass (local.get $subclass))))
    (i32.store offset=152 (local.get $base) (i32.add (global.get $functions) (i32.const 2)))
    (call $new_reference (local.get $subclass)))

  (func (export "PyInit_native") (result i32)
    (i32.store offset=40 (global.get $data) (i32.add (global.get $data) (i32.const 24)))
    (i32.store offset=44 (global.get $data) (i32.add (global.get $functions) (i32.const 3)))
    (i32.store offset=48 (global.get $data) (i32.const 8))  ;; METH_O
    (i32.store offset=92 (global.get $data) (i32.add (global.get $data) (i32.const 17)))
    (i32.store offset=104 (global.get $data) (i32.add (global.get $data) (i32.const 40)))
    (call $define_module (i32.add (global.get $data) (i32.const 72))))

  (func (export "__wasm_call_ctors")
    (drop (call $putenv (global.get $data)))
    (i32.store (call $hash_definition) (global.get $functions))
    (i32.store offset=60 (global.get $tuple_type) (i32.add (global.get $functions) (i32.const 1)))))
