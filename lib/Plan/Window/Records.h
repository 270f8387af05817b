#ifndef GPUOPT_PLAN_WINDOW_RECORDS_H
#define GPUOPT_PLAN_WINDOW_RECORDS_H

#include "gpuopt/Plan/KernelShape.h"

namespace gpuopt {

/// An array of structs in shared memory. The fields of one type lie side by side in one buffer.
class Records {
public:
  Records(const KernelShape &shape, mlir::Location loc, const llvm::Twine &name, int64_t count,
          mlir::TypeRange types);

  /// With `indirect`, that is the record's number, and `record` gives only the statement's space.
  mlir::Value load(mlir::ImplicitLocOpBuilder &builder, const isl::aff &record, size_t field,
                   mlir::Value indirect = nullptr) const;
  void store(mlir::ImplicitLocOpBuilder &builder, const isl::aff &record,
             mlir::ValueRange values) const;
  /// Sets bits in the first field, beside other threads that may do so.
  void setBits(mlir::ImplicitLocOpBuilder &builder, const isl::aff &record, mlir::Value bits) const;
  bool owns(mlir::Value buffer) const;

private:
  isl::pw_multi_aff subscripts(const isl::aff &record, size_t field) const;

  struct Field {
    mlir::Value buffer;
    int64_t column;
  };
  llvm::SmallVector<Field> fields;
};

} // namespace gpuopt

#endif
