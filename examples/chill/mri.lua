-- MRI reconstruction in CUDA-CHiLL's own spelling: one thread for each voxel.
init("mri.c", "mri_cpu", 0)
dofile("cudaize.lua")

N = 32768
M = 256
TX = 256

print_code()
tile_by_index({"x"}, {TX}, {l1_control = "xx"}, {"xx", "x", "k"})
print_code()
normalize_index("x")
print_code()
cudaize("mri_gpu",
        {phi_re = M, phi_im = M, d_re = M, d_im = M, rho_re = M, rho_im = M, kx = M, ky = M, kz = M,
         px = N, py = N, pz = N, fh_re = N, fh_im = N},
        {block = {"xx"}, thread = {"x"}})
print_code()
