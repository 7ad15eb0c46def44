#include <unistd.h>

namespace mesh
{
template <typename T> struct Grid {
    T spacing;
    void operator|(const T &limit)
    {
        while (limit > spacing)
            pause();
    }
};
} // namespace mesh

int main()
{
    mesh::Grid<double>{0.5} | 2.0;
}
