/* F^H d of non-Cartesian MRI, written as the sources of CUDA-CHiLL recipes are: fixed sizes, bare
 * pointers, unsigned counters, and math functions declared by hand. */
#define VOXELS 32768
#define SAMPLES 256
#define TWO_PI 6.2831853071795865f

extern float sin(float);
extern float cos(float);

void mri_cpu(float *phi_re, float *phi_im, float *d_re, float *d_im, float *rho_re, float *rho_im,
             float *kx, float *ky, float *kz, float *px, float *py, float *pz, float *fh_re,
             float *fh_im)
{
    unsigned int x, k;
    float exp, c, s;

    for (x = 0; x < VOXELS; x++) {
        for (k = 0; k < SAMPLES; k++) {
            exp = TWO_PI * (kx[k] * px[x] + ky[k] * py[x] + kz[k] * pz[x]);
            c = cos(exp);
            s = sin(exp);
            fh_re[x] += rho_re[k] * c - rho_im[k] * s;
            fh_im[x] += rho_im[k] * c + rho_re[k] * s;
        }
    }
}
