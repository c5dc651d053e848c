"""Bytes that leave or enter the program. A dense struct has no padding or addresses to leak."""
from ..snippet import Use, Writer, snippet


@snippet("dense", risky=True)
def written_whole(w: Writer) -> Use:
    return w.use("""
        $T saved[2];
        $fill(saved[0], 1);
        $fill(saved[1], $N);
        fflush(stdout);
        if (`fwrite(saved, sizeof($T), 2, stdout) != 2|write(1, &saved[1], sizeof *saved) < 0`)
            abort();
        $show(saved[0]);
        $show(saved[1]);
        """, True)


@snippet("dense", risky=True)
def read_whole(w: Writer) -> Use:
    return w.use("""
        FILE *file = tmpfile();
        if (!file)
            abort();
        for (int i = 0; i < 1024; i++)
            fputc(1 + i % 59, file);
        rewind(file);
        $T loaded;
        if (fread(&loaded, sizeof` loaded|($T)`, 1, file) == 1)
            $show(loaded);
        fclose(file);
        """, True)


@snippet("dense", risky=True)
def written_by_wrapper(w: Writer) -> Use:
    return w.use("""
        $T sent;
        $fill(sent, $N);
        send_packet(1, &sent, sizeof sent);
        $show(sent);
        """, True, library="""
        static void send_all(const void *data, size_t size) {
            fwrite(data, 1, size, stdout);
        }

        void send_packet(int channel, const void *data, size_t size) {
            printf("channel %d: ", channel);
            send_all(data, size);
        }
        """)


@snippet("dense", risky=True)
def written_through_buffer(w: Writer) -> Use:
    return w.use("""
        unsigned char frame[2048] = {0x7e, 1};
        $T framed;
        $fill(framed, $N);
        memcpy(`frame + 2|&frame[2]`, &framed, sizeof framed);
        for (size_t i = 0; i < 2 + sizeof framed; i++)
            printf("%02x", frame[i]);
        $show(framed);
        """, True)


@snippet("dense", risky=True)
def decoded_from_buffer(w: Writer) -> Use:
    return w.use("""
        unsigned char wire[2048];
        for (size_t i = 0; i < sizeof wire; i++)
            wire[i] = 1 + i % 53;
        $T decoded;
        `memcpy|memmove`(&decoded, wire + 4, sizeof decoded);
        $show(decoded);
        """, True)


@snippet("dense", risky=True)
def hashed(w: Writer) -> Use:
    return w.use("""
        static uint32_t fnv(const `void|$T` *data, size_t size) {
            const unsigned char *bytes = (const unsigned char *)data;
            uint32_t hash = 2166136261u;
            while (size--)
                hash = (hash ^ *bytes++) * 16777619u;
            return hash;
        }
        --
        $T object;
        $fill(object, $N);
        printf("%08x\\n", fnv(&object, sizeof object));
        $show(object);
        """, True)


@snippet("dense", risky=True)
def bytes_in_union(w: Writer) -> Use:
    return w.use("""
        union {
            $T fields;
            unsigned char raw[sizeof($T)];
        } view;
        $fill(view.fields, $N);
        for (size_t i = 0; i < sizeof view.raw; i++)
            printf("%02x", view.raw[i]);
        $show(view.fields);
        """, True)


@snippet("trivial")
def written_by_member(w: Writer) -> Use:
    return w.use("""
        $T object;
        $fill(object, $N);
        fwrite(&object.$key, sizeof object.$key, 1, stdout);
        put_field(&object.$other, sizeof object.$other);
        $show(object);
        """, library="""
        void put_field(const void *field, size_t size) {
            fwrite(field, size, 1, stdout);
        }
        """)


@snippet("trivial", risky=True)
def prebuilt_function(w: Writer) -> Use:
    return w.use("""
        $T shared[2];
        $fill(shared[0], 1);
        $fill(shared[1], $N);
        vendor_report(shared, 2);
        $show(shared[0]);
        $show(shared[1]);
        """, True, prebuilt="""
        void vendor_report(const `void|$T|$T` *objects, int count) {
            for (const $T *it = (const $T *)objects; count--; it++) {
                $prints
            }
        }
        """, prints="\n        ".join(line for member in w.record.members
                                      for line in member.print("it->" + member.name)))


@snippet()
def prebuilt_given_values(w: Writer) -> Use:
    return w.use("""
        $T object;
        $fill(object, $N);
        object.$key = vendor_scale(object.$key, object.$other);
        $show(object);
        """, prebuilt="""
        int vendor_scale(int value, long by) {
            return value * (int)by;
        }
        """)
