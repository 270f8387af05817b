// Every real function, for type TYPE with the fast-math flags FLAGS. Kernel `math` takes x and y
// from the start of its first array, and writes one result after another to its second.
!real = TYPE
gpu.module @kernels {
  func.func private @hypotSUFFIX(!real, !real) -> !real
  gpu.func @math(%in: memref<?xi8>, %out: memref<?xi8>) kernel
      attributes {known_block_size = array<i32: 1, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c8 = arith.constant 8 : index
    %x = gpuopt.read %in[%c0] align 8 : memref<?xi8>, !real
    %y = gpuopt.read %in[%c8] align 8 : memref<?xi8>, !real
    %three = arith.constant 3 : i32
    %absf = math.absf %x fastmath<FLAGS> : !real
    %acos = math.acos %x fastmath<FLAGS> : !real
    %acosh = math.acosh %y fastmath<FLAGS> : !real
    %asin = math.asin %x fastmath<FLAGS> : !real
    %asinh = math.asinh %x fastmath<FLAGS> : !real
    %atan = math.atan %x fastmath<FLAGS> : !real
    %atanh = math.atanh %x fastmath<FLAGS> : !real
    %cbrt = math.cbrt %x fastmath<FLAGS> : !real
    %ceil = math.ceil %x fastmath<FLAGS> : !real
    %cos = math.cos %x fastmath<FLAGS> : !real
    %cosh = math.cosh %x fastmath<FLAGS> : !real
    %erf = math.erf %x fastmath<FLAGS> : !real
    %erfc = math.erfc %x fastmath<FLAGS> : !real
    %exp = math.exp %x fastmath<FLAGS> : !real
    %exp2 = math.exp2 %x fastmath<FLAGS> : !real
    %expm1 = math.expm1 %x fastmath<FLAGS> : !real
    %floor = math.floor %x fastmath<FLAGS> : !real
    %log = math.log %x fastmath<FLAGS> : !real
    %log10 = math.log10 %x fastmath<FLAGS> : !real
    %log1p = math.log1p %x fastmath<FLAGS> : !real
    %log2 = math.log2 %x fastmath<FLAGS> : !real
    %round = math.round %x fastmath<FLAGS> : !real
    %roundeven = math.roundeven %x fastmath<FLAGS> : !real
    %rsqrt = math.rsqrt %x fastmath<FLAGS> : !real
    %sin = math.sin %x fastmath<FLAGS> : !real
    %sinh = math.sinh %x fastmath<FLAGS> : !real
    %sqrt = math.sqrt %x fastmath<FLAGS> : !real
    %tan = math.tan %x fastmath<FLAGS> : !real
    %tanh = math.tanh %x fastmath<FLAGS> : !real
    %trunc = math.trunc %x fastmath<FLAGS> : !real
    %atan2 = math.atan2 %x, %y fastmath<FLAGS> : !real
    %copysign = math.copysign %x, %y fastmath<FLAGS> : !real
    %powf = math.powf %x, %y fastmath<FLAGS> : !real
    %divf = arith.divf %x, %y fastmath<FLAGS> : !real
    %remf = arith.remf %x, %y fastmath<FLAGS> : !real
    %minnumf = arith.minnumf %x, %y fastmath<FLAGS> : !real
    %maxnumf = arith.maxnumf %x, %y fastmath<FLAGS> : !real
    %minimumf = arith.minimumf %x, %y fastmath<FLAGS> : !real
    %maximumf = arith.maximumf %x, %y fastmath<FLAGS> : !real
    %fma = math.fma %x, %y, %x fastmath<FLAGS> : !real
    %fpowi = math.fpowi %x, %three fastmath<FLAGS> : !real, i32
    %three_real = arith.sitofp %three : i32 to !real
    %clampf = math.clampf %three_real to [%x, %y] : !real
    %hypot = func.call @hypotSUFFIX(%x, %y) : (!real, !real) -> !real
    %sine, %cosine = math.sincos %y fastmath<FLAGS> : !real
    %isfinite_bit = math.isfinite %x : !real
    %isfinite = arith.uitofp %isfinite_bit : i1 to !real
    %isinf_bit = math.isinf %x : !real
    %isinf = arith.uitofp %isinf_bit : i1 to !real
    %isnan_bit = math.isnan %x : !real
    %isnan = arith.uitofp %isnan_bit : i1 to !real
    %isnormal_bit = math.isnormal %x : !real
    %isnormal = arith.uitofp %isnormal_bit : i1 to !real
    %all = vector.from_elements
        %absf, %acos, %acosh, %asin, %asinh, %atan, %atanh, %cbrt, %ceil, %cos, %cosh, %erf, %erfc,
        %exp, %exp2, %expm1, %floor, %log, %log10, %log1p, %log2, %round, %roundeven, %rsqrt, %sin,
        %sinh, %sqrt, %tan, %tanh, %trunc, %atan2, %copysign, %powf, %divf, %remf, %minnumf,
        %maxnumf, %minimumf, %maximumf, %fma, %fpowi, %clampf, %hypot, %sine, %cosine, %isfinite,
        %isinf, %isnan, %isnormal : vector<49x!real>
    gpuopt.write %all, %out[%c0] align 4 : memref<?xi8>, vector<49x!real>
    gpu.return
  }
}
