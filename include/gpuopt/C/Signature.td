#ifndef GPUOPT_C_SIGNATURE_TD
#define GPUOPT_C_SIGNATURE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"

def C_Dialect : Dialect {
  let name = "c";
  let cppNamespace = "::gpuopt::c";
  let summary = "The C signature of a function";
  let description = [{
    A function carries `c.signature`, from which its header, its stub, the harness of `check` and
    the modules for other languages are written. No value has one of these types. The user's
    typedefs and macros are gone, and sizes and offsets are those that Clang has computed.

    An `scf.for` that is marked `c.parallel` is raised as if `assume_parallel` had named it.
  }];
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
  let hasOperationAttrVerify = 1;
}

class C_Attr<string name, string attrMnemonic> : AttrDef<C_Dialect, name> {
  let mnemonic = attrMnemonic;
}

class C_Type<string name, string typeMnemonic> : TypeDef<C_Dialect, name> {
  let mnemonic = typeMnemonic;
}

def C_AnyType : Type<CPred<"::llvm::isa<::gpuopt::c::CDialect>($_self.getDialect())">, "C type">;

// ---- Types ----

def C_ScalarType : C_Type<"Scalar", "scalar"> {
  let summary = "a number";
  let description = [{ `name` is a row of the table of scalar types, such as `unsigned long`. }];
  let parameters = (ins StringRefParameter<>:$name);
  let assemblyFormat = "`<` $name `>`";
  let genVerifyDecl = 1;
  let extraClassDeclaration = "const Scalar &row() const { return *findScalar(getName()); }";
}

def C_OpaqueType : C_Type<"Opaque", "opaque"> {
  let summary = "what kernels cannot read";
  let description = [{
    `void`, which also stands for all that C cannot name, or a built-in type such as `long double`.
  }];
  let parameters = (ins StringRefParameter<>:$spelling);
  let assemblyFormat = "`<` $spelling `>`";
}

def C_PointerType : C_Type<"Pointer", "pointer"> {
  let summary = "a pointer";
  let parameters = (ins C_AnyType:$pointee);
  let assemblyFormat = "`<` $pointee `>`";
}

def C_ArrayType : C_Type<"Array", "array"> {
  let summary = "an array, or a parameter that is declared as one";
  let description = [{ `extent` is an integer, a `#c.name` or a `#c.operation`. }];
  let parameters = (ins C_AnyType:$element, OptionalParameter<"::mlir::Attribute">:$extent);
  let assemblyFormat = "`<` $element (`,` $extent^)? `>`";
  let genVerifyDecl = 1;
}

class C_Qualified<string name, string keyword> : C_Type<name, keyword> {
  let summary = "a type that is `" # keyword # "`";
  let parameters = (ins C_AnyType:$type);
  let assemblyFormat = "`<` $type `>`";
}
def C_ConstType : C_Qualified<"Const", "const">;
def C_VolatileType : C_Qualified<"Volatile", "volatile">;
def C_RestrictType : C_Qualified<"Restrict", "restrict">;

def C_RecordType : C_Type<"Record", "record"> {
  let summary = "a struct or a union";
  let description = [{
    `name` is its tag, or with `is_typedef` the typedef that names it. One without `bytes` is
    incomplete, which is also how a struct points to itself. `aligned` is what an attribute asks for.
  }];
  let parameters = (ins OptionalParameter<"::mlir::StringAttr">:$name,
                        DefaultValuedParameter<"bool", "false">:$is_typedef,
                        DefaultValuedParameter<"bool", "false">:$is_union,
                        OptionalParameter<"::std::optional<int64_t>">:$bytes,
                        DefaultValuedParameter<"int64_t", "1">:$alignment,
                        DefaultValuedParameter<"int64_t", "0">:$aligned,
                        OptionalArrayRefParameter<"FieldAttr">:$fields);
  let assemblyFormat = [{
    `<` struct($name, $is_typedef, $is_union, $bytes, $alignment, $aligned) `>` (`{` $fields^ `}`)?
  }];
}

def C_EnumType : C_Type<"Enum", "enum"> {
  let summary = "an enum";
  let parameters = (ins "::mlir::StringAttr":$name,
                        DefaultValuedParameter<"bool", "false">:$is_typedef,
                        DefaultValuedParameter<"bool", "false">:$is_packed,
                        "ScalarType":$integer,
                        OptionalArrayRefParameter<"EnumeratorAttr">:$enumerators);
  let assemblyFormat = [{
    `<` struct($name, $is_typedef, $is_packed, $integer) `>` (`{` $enumerators^ `}`)?
  }];
}

// ---- Attributes ----

def C_NameAttr : C_Attr<"Name", "name"> {
  let summary = "a parameter or a file-scope variable, in an array's extent";
  let parameters = (ins "::mlir::StringAttr":$name);
  let assemblyFormat = "`<` $name `>`";
}

def C_OperationAttr : C_Attr<"Operation", "operation"> {
  let summary = "an operator, in an array's extent";
  let description = [{
    `op` is one of C's unary or binary operators, or `()`, `[]` or `?:`. The second operand of `.`
    and `->` is a string. That of `cast` and of `widen`, a cast that loses no bits, is a type.
  }];
  let parameters = (ins StringRefParameter<>:$op, ArrayRefParameter<"::mlir::Attribute">:$operands);
  let assemblyFormat = "`<` $op `,` $operands `>`";
  let genVerifyDecl = 1;
}

def C_EnumeratorAttr : C_Attr<"Enumerator", "enumerator"> {
  let summary = "a constant of an enum";
  let parameters = (ins "::mlir::StringAttr":$name, "int64_t":$value);
  let assemblyFormat = "`<` $name `=` $value `>`";
}

def C_FieldAttr : C_Attr<"Field", "field"> {
  let summary = "a member of a struct or a union";
  let description = [{
    `offset` counts bytes, and `bits` makes it a bit-field. `aligned` is its alignment where that
    differs from its type's, and `is_packed` says that it is less.
  }];
  let parameters = (ins "::mlir::StringAttr":$name, C_AnyType:$type, "int64_t":$offset,
                        OptionalParameter<"::std::optional<int64_t>">:$bits,
                        DefaultValuedParameter<"int64_t", "0">:$aligned,
                        DefaultValuedParameter<"bool", "false">:$is_packed);
  let assemblyFormat = "`<` struct(params) `>`";
}

def C_VariableAttr : C_Attr<"Variable", "variable"> {
  let summary = "a parameter or a file-scope variable";
  let parameters = (ins "::mlir::StringAttr":$name, C_AnyType:$type);
  let assemblyFormat = "`<` $name `,` $type `>`";
  let builders = [
    AttrBuilderWithInferredContext<(ins "const ::llvm::Twine &":$name, "::mlir::Type":$type), [{
      return $_get(type.getContext(), ::mlir::StringAttr::get(type.getContext(), name), type);
    }]>
  ];
}

def C_SignatureAttr : C_Attr<"Signature", "signature"> {
  let summary = "how C calls the function";
  let description = [{
    There is no `result` if it is `void`. `variables` are those of the file's scope that the function
    uses. `source` is the file that defines it, and `flags` are the Clang arguments it was read with.
  }];
  let parameters = (ins OptionalArrayRefParameter<"VariableAttr">:$parameters,
                        OptionalParameter<"::mlir::Type">:$result,
                        OptionalArrayRefParameter<"VariableAttr">:$variables,
                        OptionalParameter<"::mlir::StringAttr">:$source,
                        OptionalArrayRefParameter<"::mlir::StringAttr">:$flags,
                        DefaultValuedParameter<"bool", "false">:$cxx_linkage);
  let assemblyFormat = [{
    `<` `(` (`)`) : ($parameters^ `)`)? (`->` $result^)? (`uses` `[` $variables^ `]`)?
    (`source` $source^)? (`flags` `[` $flags^ `]`)? (`cxx_linkage` `=` $cxx_linkage^)? `>`
  }];
  let genVerifyDecl = 1;
  let builders = [
    AttrBuilder<(ins "::llvm::ArrayRef<VariableAttr>":$parameters,
                     CArg<"::mlir::Type", "nullptr">:$result), [{
      return $_get($_ctxt, parameters, result, ::llvm::ArrayRef<VariableAttr>(),
                   ::mlir::StringAttr(), ::llvm::ArrayRef<::mlir::StringAttr>(), false);
    }]>
  ];
  let extraClassDeclaration = [{
    /// Empty if no file defines the function.
    ::llvm::StringRef getSourcePath() const { return getSource() ? getSource().getValue() : ""; }
    std::vector<std::string> getClangFlags() const;
  }];
}

#endif
