#include "image/images.h"

#include "image/identity.h"
#include "os/files.h"

#include <sys/stat.h>
#include <unistd.h>

enum { MOST_IMAGES = 12 };

static Arena storage;
static Image *images[MOST_IMAGES];
static uint32_t image_count;

Image *images_add(Bytes bytes, Error *err)
{
    ASSERT(image_count < MOST_IMAGES);
    if (image_count == 0)
        storage = arena_open();
    Image *image = image_open(&storage, bytes, err);
    if (image)
        images[image_count++] = image;
    return image;
}

static bool is_trusted(const char *path, uint32_t owner, Error *err)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return error_set_kind(err, ERR_FILE_NOT_FOUND);
    if (!S_ISREG(status.st_mode) || status.st_mode & S_IWOTH ||
        (status.st_uid != geteuid() && status.st_uid != 0 && status.st_uid != owner))
        return error_set(err, ERR_FILE_LOAD, "another user could have written it");
    return true;
}

Image *images_add_file(const char *path, uint32_t owner, Error *err)
{
    Bytes bytes;
    if (!is_trusted(path, owner, err) || !file_map(path, &bytes, err))
        return NULL;
    Image *image = images_add(bytes, err);
    if (!image)
        file_unmap(bytes);
    return image;
}

typedef uint32_t Positions[MOST_IMAGES][GRADE_COUNT];

static void find(const Method *method, Positions positions)
{
    uint64_t key = image_method_key(method);
    for (uint32_t i = 0; key && i < image_count; i++)
        image_file_find(&images[i]->file, key, positions[i]);
}

LinkedCode images_link(Method *method, GradeSet grades)
{
    Positions positions = {{0}};
    LinkedCode linked = {0};
    find(method, positions);
    for (Grade grade = GRADE_COUNT; grade-- > 0;) {
        for (uint32_t i = 0; i < image_count && !linked.code; i++) {
            if (positions[i][grade] && grades >> grade & 1)
                linked = image_link(images[i], positions[i][grade], method, grade);
        }
    }
    return linked;
}

bool images_mention(const Method *method)
{
    Positions positions = {{0}};
    find(method, positions);
    for (uint32_t i = 0; i < image_count; i++) {
        for (Grade grade = 0; grade < GRADE_COUNT; grade++) {
            if (positions[i][grade])
                return true;
        }
    }
    return false;
}
