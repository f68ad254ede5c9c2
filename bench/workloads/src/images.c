/* SPDX-License-Identifier: GPL-3.0-or-later */
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STB_IMAGE_RESIZE_IMPLEMENTATION
#include <stb/stb_image.h>
#include <stb/stb_image_resize.h>
#include <stb/stb_image_write.h>
enum
{
  W = 640,
  H = 480
};
static unsigned char img[W * H * 3], half[W * H * 3 / 4], buf[W * H * 4];
static int len;
static void
sink (void *c, void *d, int n)
{
  memcpy (buf + len, d, n);
  len += n;
}
static int
decode (void)
{
  int w, h, n;
  unsigned char *p = stbi_load_from_memory (buf, len, &w, &h, &n, 3);
  if (!p)
    abort ();
  stbir_resize_uint8 (p, w, h, 0, half, w / 2, h / 2, 0, 3);
  free (p);
  len = 0;
  return half[1000];
}
int
main (int argc, char **argv)
{
  unsigned s = 1, sum = 0;
  for (int r = argc > 1 ? atoi (argv[1]) : 1; r--;)
    {
      for (int i = 0; i < W * H * 3; i++)
        {
          s = s * 1103515245 + 12345;
          img[i] = (i / 3 % W) * (i / 3 / W) / 512 + r + (s >> 30);
        }
      stbi_write_png_to_func (sink, 0, W, H, 3, img, W * 3);
      sum += decode ();
      stbi_write_jpg_to_func (sink, 0, W, H, 3, img, 90);
      sum += decode ();
      stbi_write_bmp_to_func (sink, 0, W, H, 3, img);
      sum += decode ();
    }
  printf ("%u\n", sum);
  return 0;
}
