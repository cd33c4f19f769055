/* What the libraries share. Each defines CLASS first. */

#include <jni.h>
#include <pthread.h>
#include <stdio.h>

#define JNI(function, ...) (*env)->function(env __VA_OPT__(, ) __VA_ARGS__)
#define PASTE(class, name) Java_##class##_##name
#define SYMBOL(class, name) PASTE(class, name)
#define NATIVE(result, name, ...)                                                                                      \
    JNIEXPORT result JNICALL SYMBOL(CLASS, name)(JNIEnv *env __attribute__((unused)),                                  \
                                                 jobject self __attribute__((unused)) __VA_OPT__(, ) __VA_ARGS__)
#define STRING "Ljava/lang/String;"

static inline void collect(JNIEnv *env) {
    jclass system = JNI(FindClass, "java/lang/System");
    JNI(CallStaticVoidMethod, system, JNI(GetStaticMethodID, system, "gc", "()V"));
}

static inline void run(JNIEnv *env, jobject action) {
    JNI(CallVoidMethod, action, JNI(GetMethodID, JNI(FindClass, "java/lang/Runnable"), "run", "()V"));
}
